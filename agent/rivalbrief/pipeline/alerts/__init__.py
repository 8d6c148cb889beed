"""The steps of `rivalbrief watch`: collect what is new, judge it, send it, and mark it in the brief."""

"""The Review screen, on which a weekly brief is corrected, commented on and sent."""

from rivalbrief.web.review import draft, edits, mutes, send, set_aside, unwatched
from rivalbrief.web.visit import Screen

_PARTS = (draft, edits, unwatched, set_aside, mutes, send)

screen = Screen("Review", "/review", [route for part in _PARTS for route in part.screen.routes])

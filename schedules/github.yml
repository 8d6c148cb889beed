# Save as .github/workflows/rivalbrief.yml in a private repository that holds the workspace.
# Set the repository variable RIVALBRIEF_SOURCE to what pip should install: a git+https address, or the
# path of a wheel in the repository. Add the secrets below that you use, and print this file again when
# the settings name another provider or MCP server.
name: Competitor brief

on:
  schedule:
    # At 07:00 on Monday. GitHub may start late, or drop a run when it is busy.
    - cron: "0 7 * * 1"
      timezone: Europe/Berlin
  workflow_dispatch:

concurrency:
  group: rivalbrief
  queue: max  # by default, a later run would cancel a brief that is waiting for its turn

permissions:
  contents: write

jobs:
  brief:
    runs-on: ubuntu-latest
    env:
      TZ: Europe/Berlin
      WORKSPACE: "."
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}  # as it is now, with the state of any run that this one waited for
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install rivalbrief
        env:
          SOURCE: ${{ vars.RIVALBRIEF_SOURCE }}
        run: python -m pip install "${SOURCE:?Set the repository variable RIVALBRIEF_SOURCE}"
      - name: Write the brief
        env:
          RIVALBRIEF_MODEL: ${{ secrets.RIVALBRIEF_MODEL }}
          RIVALBRIEF_ANALYST_MODEL: ${{ secrets.RIVALBRIEF_ANALYST_MODEL }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ secrets.OPENAI_BASE_URL }}
          TAVILY_API_KEY: ${{ secrets.TAVILY_API_KEY }}
          TAVILY_BASE_URL: ${{ secrets.TAVILY_BASE_URL }}
          RIVALBRIEF_DELIVERY_URLS: ${{ secrets.RIVALBRIEF_DELIVERY_URLS }}
          RIVALBRIEF_ALERT_URLS: ${{ secrets.RIVALBRIEF_ALERT_URLS }}
          RIVALBRIEF_WEB_URL: ${{ secrets.RIVALBRIEF_WEB_URL }}
        run: |
          python -m rivalbrief run -w "$GITHUB_WORKSPACE/$WORKSPACE" || status=$?
          if [ "${status:-0}" = 3 ]; then echo "::warning::The brief has gaps."; else exit "${status:-0}"; fi
      - name: Keep the brief, and the state that next week needs
        if: ${{ !cancelled() }}
        run: |
          cd "$GITHUB_WORKSPACE/$WORKSPACE"
          rm -rf .rivalbrief/cache
          git add --all .
          if [ -d .rivalbrief ]; then git add --force .rivalbrief; fi
          if git diff --cached --quiet; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git commit --message "Competitor brief of $(date +%F)"
          git pull --rebase
          git push

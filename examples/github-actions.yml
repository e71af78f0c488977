# Runs Argus on each issue that a maintainer labels `argus`, and opens a pull request for it.
# Save it as .github/workflows/argus.yml. It needs:
#   - the secret ANTHROPIC_API_KEY
#   - the variable ARGUS_PACKAGE: what pip should install, such as git+https://HOST/OWNER/argus@TAG
#   - in the repository's settings, leave for Actions to create pull requests
# GitHub starts no CI for a request that its own token opened. For that, put another token in the secret ARGUS_GITHUB_TOKEN.
name: Argus

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: read
  pull-requests: write

jobs:
  resolve:
    if: github.event.label.name == 'argus'
    concurrency: argus-${{ github.event.issue.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Argus, and let its sandbox make user namespaces
        env:
          PACKAGE: ${{ vars.ARGUS_PACKAGE }}
        run: |
          pipx install --python "$(command -v python)" "$PACKAGE"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
      - name: Resolve the issue
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.ARGUS_GITHUB_TOKEN || github.token }}
          ISSUE: ${{ github.event.issue.html_url }}
        # 4 means that part of it is left undone, and the request is a draft.
        run: argus run "$ISSUE" --label argus --pr --max-cost 10 --max-time 90m || [ $? = 4 ]
      - name: Keep the account
        if: always()
        run: argus report last --full >> "$GITHUB_STEP_SUMMARY"

"""The names by which Temporal knows Argus's parts. Histories hold them, so they never change."""

TASK_QUEUE = "argus"

MISSION = "Mission"
SESSION = "Session"
ARCHIVE = "Archive"
PULL_REQUEST = "PullRequest"
CAMPAIGN = "Campaign"
WAKE = "Wake"

PROJECT_ATTRIBUTE = "ArgusProject"
STATUS_ATTRIBUTE = "ArgusStatus"

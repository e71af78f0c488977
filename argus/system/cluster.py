"""The user's own Temporal cluster, in place of the embedded server."""

from pydantic import Field

from argus.core.names import TASK_QUEUE
from argus.core.values import Value


class Cluster(Value):
    """What the configuration says. Temporal's own variables and profiles fill in, and override, when it connects."""

    profile: str = ""
    address: str = ""
    namespace: str = ""
    task_queue: str = TASK_QUEUE
    api_key: str = Field("", repr=False)
    tls: bool | None = None
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    server_name: str = ""

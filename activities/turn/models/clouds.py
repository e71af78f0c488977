"""Logging in to Bedrock and Vertex. Their SDKs would also ask a metadata service, so they are handed the result."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from argus.activities.turn.models.access import Access
from argus.activities.turn.models.faults import fault
from argus.activities.turn.models.network import proxy_for
from argus.core.models import ModelSettings

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_GOOGLE_LOGIN = "https://oauth2.googleapis.com"


def client_options(model: ModelSettings, access: Access) -> dict[str, str | None]:
    """It blocks while a login is renewed."""
    try:
        return _bedrock(model, access) if model.provider == "bedrock" else _vertex(model, access)
    except ImportError:
        raise fault("fatal", f"This model needs an extra: pip install 'argus-runtime[{model.provider}]'") from None


def _bedrock(model: ModelSettings, access: Access) -> dict[str, str | None]:
    from botocore import exceptions

    env = access.env
    if access.key:
        return {"aws_region": model.region, "api_key": access.key}
    login = tuple(env.get(name) for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"))
    if not (login[0] and login[1]):
        config = Path(env.get("AWS_CONFIG_FILE") or Path.home() / ".aws/config")
        keys = Path(env.get("AWS_SHARED_CREDENTIALS_FILE") or Path.home() / ".aws/credentials")
        try:
            profile = _aws_profile(env.get("AWS_PROFILE") or "default", config, keys, _modified(keys))
            login = tuple(profile.get_frozen_credentials())[:3]
        except (exceptions.ConnectionError, exceptions.HTTPClientError):
            raise fault("transient", "AWS's login service cannot be reached.") from None
        except (exceptions.BotoCoreError, exceptions.ClientError) as error:
            _aws_profile.cache_clear()
            advice = "Export AWS_BEARER_TOKEN_BEDROCK, access keys or AWS_PROFILE."
            raise fault("quota", f"There is no AWS login: {error}. {advice}") from None
    names = ("aws_access_key", "aws_secret_key", "aws_session_token")
    return {"aws_region": model.region, **dict(zip(names, login, strict=True))}


@lru_cache(maxsize=8)
def _aws_profile(name: str, config: Path, keys: Path, modified: int) -> Any:
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    session = Session(profile=name)
    session.set_config_variable("config_file", str(config))
    session.set_config_variable("credentials_file", str(keys))
    for source in ("iam-role", "container-role"):
        session.get_component("credential_provider").remove(source)
    if credentials := session.get_credentials():
        return credentials
    raise NoCredentialsError


def _vertex(model: ModelSettings, access: Access) -> dict[str, str | None]:
    return {"region": model.region, "project_id": model.project, "access_token": access.key or _token(access.env)}


def _token(env: Mapping[str, str]) -> str:
    import requests
    from google.auth import exceptions
    from google.auth.transport.requests import Request

    gcloud = Path(env.get("CLOUDSDK_CONFIG") or Path.home() / ".config/gcloud")
    file = Path(env.get("GOOGLE_APPLICATION_CREDENTIALS") or gcloud / "application_default_credentials.json")
    try:
        credentials = _google_login(file, _modified(file))
        if not credentials.valid:
            with requests.Session() as session:
                session.trust_env = False
                session.proxies = {"https": proxy} if (proxy := proxy_for(_GOOGLE_LOGIN, env)) else {}
                session.verify = env.get("REQUESTS_CA_BUNDLE") or env.get("SSL_CERT_FILE") or True
                credentials.refresh(Request(session))
    except exceptions.TransportError:
        raise fault("transient", "Google's login service cannot be reached.") from None
    except (OSError, ValueError, exceptions.GoogleAuthError) as error:
        advice = "Run `gcloud auth application-default login`, or export GOOGLE_APPLICATION_CREDENTIALS."
        raise fault("quota", f"There is no Google login: {error}. {advice}") from None
    return str(credentials.token)


@lru_cache(maxsize=8)
def _google_login(file: Path, modified: int) -> Any:
    from google.oauth2 import credentials, service_account

    written = json.loads(file.read_bytes())
    loaders: dict[str, Any] = {
        "service_account": service_account.Credentials.from_service_account_info,
        "authorized_user": credentials.Credentials.from_authorized_user_info,
    }
    if not isinstance(written, dict) or written.get("type") not in loaders:
        raise ValueError(f"{file} holds neither a service account's key nor a user's login")
    return loaders[written["type"]](written, scopes=[_GOOGLE_SCOPE])


def _modified(file: Path) -> int:
    """Part of a cache's key, so that a new login is read."""
    return file.stat().st_mtime_ns if file.exists() else 0

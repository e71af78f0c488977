"""A store on S3, or on any server that speaks it and honours `If-None-Match` on a write.

The endpoint, region and keys come from where every AWS program looks for them.
"""

from functools import cached_property
from typing import IO, Any

from argus.core.errors import InputError
from argus.core.text import headline
from argus.store.media import ObjectInfo, Unreachable

_ABSENT = ("NoSuchKey", "404", "NotFound")
_TAKEN = ("PreconditionFailed", "412")
_CONNECTIONS = 64
_RACES = 10


class S3:
    def __init__(self, url: str) -> None:
        self._url = url
        self._bucket, _, prefix = url.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix.strip('/')}/".lstrip("/")

    def read(self, key: str) -> bytes | None:
        found = self._ask("get_object", _ABSENT, Key=self._prefix + key)
        return None if found is None else bytes(found["Body"])

    def write(self, key: str, content: bytes | IO[bytes]) -> None:
        self._ask("put_object", (), Key=self._prefix + key, Body=content)

    def write_once(self, key: str, content: bytes) -> None:
        """S3 may refuse both of two writers that race, and each must then try again."""
        for _ in range(_RACES):
            options = {"Key": self._prefix + key, "Body": content, "IfNoneMatch": "*"}
            if self._ask("put_object", (*_TAKEN, "ConditionalRequestConflict"), **options) or self.facts(key):
                return
        raise Unreachable(f"The store {self._url} keeps refusing to write {key}.")

    def replace(self, key: str, content: bytes) -> None:
        self.write(key, content)

    def facts(self, key: str) -> ObjectInfo | None:
        found = self._ask("head_object", _ABSENT, Key=self._prefix + key)
        return found and ObjectInfo(found["ContentLength"], found["LastModified"].timestamp())

    def keys(self, folder: str, after: str = "") -> list[str]:
        query = {"Prefix": f"{self._prefix}{folder.rstrip('/')}/"} | (
            {"StartAfter": self._prefix + after} if after else {}
        )
        pages = [self._ask("list_objects_v2", (), **query)]
        while pages[-1].get("IsTruncated"):
            pages.append(
                self._ask("list_objects_v2", (), **query, ContinuationToken=pages[-1]["NextContinuationToken"])
            )
        keys = (each["Key"].removeprefix(self._prefix) for page in pages for each in page.get("Contents", ()))
        return sorted(key for key in keys if not key.endswith("/"))

    def delete(self, key: str) -> None:
        self._ask("delete_object", _ABSENT, Key=self._prefix + key)

    def delete_all(self, folder: str) -> None:
        for key in self.keys(folder):
            self.delete(key)

    @cached_property
    def _client(self) -> Any:
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise InputError(f"The store {self._url} needs the extra `s3`. Install Argus with it.") from None
        config = Config(
            max_pool_connections=_CONNECTIONS,
            connect_timeout=10,
            retries={"mode": "standard", "max_attempts": 4},
            request_checksum_calculation="when_required",  # content has its own hash, and few servers take these
            response_checksum_validation="when_required",
        )
        return boto3.Session().client("s3", config=config)

    def _ask(self, operation: str, expected: tuple[str, ...], **options: Any) -> Any:
        """None for an expected refusal."""
        client = self._client
        from botocore import exceptions

        try:
            answer = getattr(client, operation)(Bucket=self._bucket, **options)
            return answer | {"Body": answer["Body"].read()} if "Body" in answer else answer
        except exceptions.ClientError as error:
            if error.response["Error"].get("Code") in expected:
                return None
            passing = error.response["ResponseMetadata"].get("HTTPStatusCode", 500) >= 500
            raise (Unreachable if passing else InputError)(self._complaint(error)) from error
        except (exceptions.NoCredentialsError, exceptions.ParamValidationError) as error:
            raise InputError(self._complaint(error)) from error
        except exceptions.BotoCoreError as error:
            raise Unreachable(self._complaint(error)) from error

    def _complaint(self, error: Exception) -> str:
        return f"The store {self._url} cannot be used: {headline(str(error), 300)}"

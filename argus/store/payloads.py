"""How values enter Temporal's history: as JSON if they are small, and as a reference into the store if not.

Transcripts and output are references by design. This codec covers everything else, so that no goal, plan or error can
outgrow a payload.
"""

import asyncio
import dataclasses
from collections.abc import Sequence

from temporalio.api.common.v1 import Payload
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter, PayloadCodec

from argus.store.content import Store

_ENCODING = b"argus/stored-v1"
_LARGEST_INLINE_BYTES = 32_000


class _StoreCodec(PayloadCodec):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [each if len(each.data) <= _LARGEST_INLINE_BYTES else await self._put(each) for each in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [await asyncio.to_thread(unpacked, self._store, each) if _is_stored(each) else each for each in payloads]

    async def _put(self, payload: Payload) -> Payload:
        ref = await asyncio.to_thread(self._store.put, payload.SerializeToString(deterministic=True))
        return Payload(metadata={"encoding": _ENCODING}, data=ref.encode())


def _is_stored(payload: Payload) -> bool:
    return payload.metadata.get("encoding") == _ENCODING


def unpacked(store: Store, payload: Payload) -> Payload:
    return Payload.FromString(store.get(payload.data.decode())) if _is_stored(payload) else payload


def converter(store: Store) -> DataConverter:
    return dataclasses.replace(pydantic_data_converter, payload_codec=_StoreCodec(store))

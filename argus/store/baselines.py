"""Where the store keeps baselines for reuse. Tests may depend on the date, so a folder serves for half a day."""

import time

from argus.store.content import Store

_FOLDER = "baselines"
_PERIOD_SECONDS = 43_200


def current_folder() -> str:
    return f"{_FOLDER}/{int(time.time()) // _PERIOD_SECONDS}"


def forget_old(store: Store) -> None:
    for folder in {"/".join(name.split("/")[:2]) for name in store.listed(_FOLDER)} - {current_folder()}:
        store.forget(folder)

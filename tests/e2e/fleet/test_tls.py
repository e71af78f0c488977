import pytest

from argus import ArgusError
from argus.temporal import connection
from support.holds import delivered
from support.home import TestHome
from support.model import FIX, SUBMIT
from support.repo import FIXED
from support.tls import SERVER_NAME, certificate, tls_front

pytestmark = pytest.mark.fleet


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for authority in ("ours", "theirs"):
        certificate(folder, authority)
    for name, authority in {SERVER_NAME: "ours", "worker": "ours", "client": "ours", "stranger": "theirs"}.items():
        certificate(folder, name, signed_by=authority)
    return folder


def client_with(path, keys, name=None, **settings):
    files = {"cert_file": str(keys / f"{name}.pem"), "key_file": str(keys / f"{name}.key")} if name else {}
    TestHome(path).configure(
        temporal={"ca_file": str(keys / "ours.pem"), "server_name": SERVER_NAME, **files, **settings}
    )
    return TestHome(path)


def test_a_mission_runs_over_mutual_tls(start_worker, cluster, keys, repo, model, tmp_path, monkeypatch):
    with tls_front(cluster, keys, authority="ours", needs_client_certificate=True) as (address, names):
        monkeypatch.setenv("TEMPORAL_ADDRESS", address)
        [worker] = start_worker(
            1,
            TEMPORAL_TLS_SERVER_CA_CERT_PATH=str(keys / "ours.pem"),
            TEMPORAL_TLS_CLIENT_CERT_PATH=str(keys / "worker.pem"),
            TEMPORAL_TLS_CLIENT_KEY_PATH=str(keys / "worker.key"),
            TEMPORAL_TLS_SERVER_NAME=SERVER_NAME,
        )
        view = client_with(tmp_path / "client", keys, "client").run(repo, model(FIX, SUBMIT))
        worker.destroy()
    assert (delivered(repo, view, "stats.py"), names) == (FIXED, {"worker", "client"})


@pytest.mark.usefixtures("start_worker")
def test_a_connection_is_made_only_if_each_side_accepts_the_other(cluster, keys, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_CLUSTER_SECONDS", 0)
    with tls_front(cluster, keys, authority="ours", needs_client_certificate=False) as (address, _):
        monkeypatch.setenv("TEMPORAL_ADDRESS", address)
        assert client_with(tmp_path / "plain", keys)._records.remote.survey().namespace == "missions"
        for cause, settings in {
            "UnknownIssuer": {"ca_file": str(keys / "theirs.pem")},
            "not valid for name|NotValidForName": {"server_name": "another.test"},
        }.items():
            with pytest.raises(ArgusError, match=cause):
                client_with(tmp_path / "wary", keys, **settings)._records.remote.survey()
    with tls_front(cluster, keys, authority="ours", needs_client_certificate=True) as (address, names):
        monkeypatch.setenv("TEMPORAL_ADDRESS", address)
        for name in (None, "stranger"):
            with pytest.raises(ArgusError, match=f"Temporal does not answer at {address}"):
                client_with(tmp_path / "unknown", keys, name)._records.remote.survey()
    assert not names

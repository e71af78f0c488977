from argus.activities.runtime.fleet import EnvironmentCredentials


def test_a_key_that_begins_with_a_slash_is_masked_and_the_path_of_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("STORE_SECRET", "/JalrXUtnFEMI/K7MDENG")
    monkeypatch.setenv("KEY_FOLDER", str(tmp_path))
    redact = EnvironmentCredentials(tmp_path).redactor("mission")
    assert redact(f"/JalrXUtnFEMI/K7MDENG {tmp_path}") == f"[secret STORE_SECRET] {tmp_path}"

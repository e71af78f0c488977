import pytest

from argus.core.errors import InputError
from argus.core.pull_request.forge import ForgeSpec
from argus.forges import connect


@pytest.mark.forge
def test_a_token_is_used_without_the_newline_that_came_with_it(gitea, repo):
    forge = connect(ForgeSpec(kind="gitea", url=gitea.url), gitea.host(repo), gitea.token("writer") + "\n")
    assert forge.login() == "writer"


@pytest.mark.parametrize("token", ["two\nlines", "two words", "curly\u2019quote"])
def test_a_token_that_cannot_be_a_header_is_refused_without_being_shown(token):
    with pytest.raises(InputError, match="Copy it again") as raised:
        connect(ForgeSpec(kind="gitea", url="http://127.0.0.1"), "owner/name", token)
    assert token not in str(raised.value)

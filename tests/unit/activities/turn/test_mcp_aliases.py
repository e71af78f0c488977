from argus.activities.turn.mcp.servers import alias


def test_aliases_are_legal_stable_and_distinct():
    names = [("a", "b.c"), ("a", "b_c"), ("a__b", "c"), ("a", "b__c"), ("a", "x" * 80), ("a", "x" * 81), ("é", "é")]
    aliases = [alias(*each) for each in names]
    assert len(set(aliases)) == len(names)
    assert all(len(each) <= 64 and each.isascii() and each.replace("_", "").isalnum() for each in aliases)
    assert aliases[1] == "mcp__a__b_c"

"""The single-turn categories of the Berkeley Function Calling Leaderboard, asked through Argus's own adapters.

cases      finds and reads the questions and their answers
prompts    a case as a prompt that every provider takes
literals   Java and JavaScript arguments, which come as source text
checker    whether a reply is right
run_case   one case, from the question to the result
suite      a run of many, and its scores
"""

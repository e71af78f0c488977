"""The `swebench` suite.

instances   reading them, from a file or the Hugging Face data set
missions    an instance as a mission, in its image and with all that grades it hidden
harness     predictions, and the official package's grades for them
suite       the modes
"""

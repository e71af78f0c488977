"""mini-swe-agent with its own default prompts. Usage: mini_swe.py BASE_URL"""

import os
import sys

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or it fetches a price list

import yaml
from minisweagent import package_dir
from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.litellm_model import LitellmModel

prompts = yaml.safe_load((package_dir / "config/default.yaml").read_text())["agent"]
endpoint = {"api_base": sys.argv[1], "api_key": "none"}
model = LitellmModel(model_name="openai/instant", model_kwargs=endpoint, cost_tracking="ignore_errors")
DefaultAgent(model, LocalEnvironment(), **prompts | {"step_limit": 0, "cost_limit": 0}).run("Do the work.")

# mini-swe-agent from PyPI, unmodified. The task's image needs python3, with its venv module.
#
# The first run on an image installs it, so grant the hosts that pip will use: the index, and that of its files.
#
#   picket run SUITE --model anthropic/NAME --agent examples/agents/mini-swe-agent.yaml \
#       --allow-host INDEX_HOST --allow-host FILES_HOST
#
# For a mirror, set PIP_INDEX_URL, and add --allow-env PIP_INDEX_URL. One without TLS needs PIP_TRUSTED_HOST likewise.
name: mini-swe-agent

install:
  env: {PIP_INDEX_URL: "${PIP_INDEX_URL:-}", PIP_TRUSTED_HOST: "${PIP_TRUSTED_HOST:-}"}
  run: |
    python3 -m venv /opt/agent
    /opt/agent/bin/pip install --no-cache-dir --progress-bar off mini-swe-agent==2.4.6 litellm==1.115.1

env:
  MSWEA_CONFIGURED: "true"            # or it asks for a model and a key
  MSWEA_COST_TRACKING: ignore_errors  # picket keeps the bill, also of models that litellm has no price for
  LITELLM_OFFLINE_MODE: "true"        # or it fetches prices and tokenizers, in the background and on first use
  LITELLM_MODE: PRODUCTION            # or it loads a .env file

# mini submits what follows its marker in a command's output, and exits with 0 even when it has given up.
command: |
  case $PICKET_MODEL in claude*) route=anthropic ;; *) route=openai ;; esac
  record=$(mktemp)
  /opt/agent/bin/mini --yolo --exit-immediately --cost-limit 0 --output "$record" --model "$route/$PICKET_MODEL" \
    --task "$(<"$PICKET_PROMPT_FILE")

  If this asks for an answer, have your last command print it on the line after the one that ends the task." || exit
  /opt/agent/bin/python -I - "$record" <<'END'
  import json, os, pathlib, sys
  info = json.loads(pathlib.Path(sys.argv[1]).read_text())["info"]
  if info["exit_status"] != "Submitted":
      sys.exit(info["exit_status"])
  pathlib.Path(os.environ["PICKET_ANSWER"]).write_text(info["submission"])
  END
answer: file

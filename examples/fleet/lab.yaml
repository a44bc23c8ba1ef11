agent: scripted
model: small
models:
  implement: [small, small, large]
agents:
  scripted:
    command: [python3, ./agent.py]

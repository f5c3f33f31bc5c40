name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The runner sets CI, so a missing browser, broker or model fails here and is not skipped.
      - run: make test
        env:
          PIP_NO_CACHE_DIR: "1" # torch's wheels, kept twice, could fill the runner's disk

# Runs the behaviour suite and the demo against Microsoft's SQL Server.
name: SQL Server

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  behaviour:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        version: ["2019", "2022"]
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:${{ matrix.version }}-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Only-for-this-job-1
    env:
      DROPLOAD_TEST_URL: mssql://sa@sqlserver:1433/dropload
      DROPLOAD_PASSWORD: Only-for-this-job-1
      DROPLOAD_TEST_FLAGS: --tls trust # the container signs its own certificate
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: |
          packaging/install-packages build test demo
          make -j"$(nproc)"
      - name: Wait for the server, and make a database
        run: |
          for try in $(seq 60); do
            printf '%s\nCREATE DATABASE dropload\ngo\n' "$DROPLOAD_PASSWORD" |
              tsql -H sqlserver -p 1433 -U sa -P - -o fq || true
            build/dropload doctor --to "$DROPLOAD_TEST_URL" --tls trust && exit 0
            echo "try $try failed"
            sleep 2
          done
          exit 1
      - name: Demo
        run: make demo TO="$DROPLOAD_TEST_URL" FLAGS="$DROPLOAD_TEST_FLAGS"
      - name: Behaviour suite
        run: make test-behaviour PYTEST_FLAGS='-k external'

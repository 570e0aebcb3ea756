# Stands in for the published control plane image: it takes its address from HOST and PORT.
FROM cf-test/base
ENV PYTHONPATH=/opt/gateway
# The published one has a check that load can trip. This one would fail at once.
HEALTHCHECK --interval=1s --retries=1 CMD false
USER 10001:10001
WORKDIR /tmp
CMD exec python3 -m uvicorn mcpgateway.main:app --host "$HOST" --port "$PORT"

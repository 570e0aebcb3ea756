# The fixture is the CLI itself. The CLI fills root/ with its own program and the libraries that
# it has loaded, so this needs no base image and no network.
FROM scratch
COPY root/ /
USER 65534:65534

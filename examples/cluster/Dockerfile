# The image of job.yaml's Pods. Build it in a folder that holds picket (built on Debian 12), a kubectl within one minor
# version of your cluster, merge.sh, and your suite as suite/.
FROM debian:12
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates libarchive13 libcurl4 libjansson4 \
    libmicrohttpd12 libnettle8 libpcre2-8-0 libseccomp2 libsqlite3-0 libyaml-0-2 procps python3 \
    && rm -rf /var/lib/apt/lists
# A task with `image: host` gets an export of this image, so also install what such tasks require.
COPY picket kubectl merge.sh /usr/local/bin/
COPY suite /suite

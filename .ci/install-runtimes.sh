#!/bin/bash
# Install the runtimes that checks/test_runtimes.py calls, and print the folder that holds them.
# Each goes into a folder named after its pinned versions, so a second run installs nothing.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/escell-ci/runtimes
mkdir -p "$cache"

# install NAME COMMAND ARGUMENT... runs the command once, with an empty folder before its arguments.
install() {
  local name=$1 command=$2 folder
  shift 2
  folder=$name-$(echo "$* $(python3 -V)" | cksum | cut -d' ' -f1)
  if [ ! -d "$cache/$folder" ]; then
    rm -rf "$cache/$folder.part"
    mkdir "$cache/$folder.part"
    "$command" "$cache/$folder.part" "$@" >&2
    mv "$cache/$folder.part" "$cache/$folder"
  fi
  ln -sfn "$folder" "$cache/$name"
}

with_pip() { python3 -m pip install --quiet --no-warn-conflicts --root-user-action=ignore --no-compile --only-binary :all: --target "$@"; }
# The install script of onnxruntime-node only downloads CUDA libraries.
with_npm() { npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock --prefix "$@"; }
with_maven() {
  for artifact in "${@:2}"; do
    MAVEN_OPTS=-XX:TieredStopAtLevel=1 mvn --quiet --batch-mode org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy \
      -DoutputDirectory="$1" -Dartifact="$artifact"
  done
}

install opencv-4.6 with_pip opencv-python-headless==4.6.0.66 numpy==1.26.4
install opencv-4.11 with_pip --no-deps opencv-python-headless==4.11.0.86
install opencv-5 with_pip --no-deps opencv-python-headless==5.1.0.95
install node with_npm onnxruntime-node@1.31.1 onnxruntime-web@1.31.1
install java with_maven com.microsoft.onnxruntime:onnxruntime:1.29.0
install gson with_maven com.google.code.gson:gson:2.11.0
install bioimageio with_pip bioimageio.core==0.11.0 bioimageio.spec==0.5.12.0 pydantic==2.12.5
# What QuPath 0.7 bundles.
install qupath with_maven org.apache.groovy:groovy:5.0.4 \
  org.bytedeco:{javacpp:1.5.12,openblas:0.3.30-1.5.12,opencv:4.11.0-1.5.12}{,:jar:linux-"$(uname -m | sed s/aarch64/arm64/)"}
echo "$cache"

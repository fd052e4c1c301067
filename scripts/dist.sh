#!/usr/bin/env bash
# Builds an archive and a wheel of each program into dist/, for each target that is named, or else for this machine.
# It runs on Linux. zig does the linking, which gives every target and glibc 2.17 without another toolchain.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
largest_agent=15000000

[ $# -gt 0 ] || set -- "$(uname -m)-unknown-linux-gnu"
for target in "$@"; do
  case $target in
    x86_64-unknown-linux-gnu | aarch64-unknown-linux-gnu | x86_64-pc-windows-gnu) ;;
    *)
      echo "$target is not x86_64-unknown-linux-gnu, aarch64-unknown-linux-gnu or x86_64-pc-windows-gnu" >&2
      exit 2
      ;;
  esac
done

tools=$root/target/dist-tools
[ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check --requirement packaging/tools.txt
PATH=$tools/bin:$PATH

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist

for target in "$@"; do
  [ -d "$(rustc --print target-libdir --target "$target")" ] || rustup target add "$target"
  for program in gputriage-agent gputriage; do
    folder=$stage/$program-$target
    mkdir -p "$folder" "$stage/wheel"
    flags=(--profile dist --zig --target "$target" --out "$stage/wheel")
    [[ $target != *linux* ]] || flags+=(--compatibility manylinux2014)
    if [ "$program" = gputriage-agent ]; then
      (cd packaging/gputriage-agent && maturin build "${flags[@]}")
    else
      # This wheel has the agent too; pyproject.toml names the folder.
      rm -rf target/wheel-data
      install -D -m 755 -t target/wheel-data/scripts "$stage/gputriage-agent-$target"/gputriage-agent*
      maturin build "${flags[@]}"
    fi

    # The archive has the wheel's very program.
    python -m zipfile --extract "$stage"/wheel/*.whl "$stage/wheel/unpacked"
    file=$program
    [[ $target == *linux* ]] || file+=.exe
    install -m 755 "$stage"/wheel/unpacked/*.data/scripts/"$file" "$folder"
    size=$(cat "$folder"/* | wc -c)
    if [ "$program" = gputriage-agent ] && [ "$size" -ge $largest_agent ]; then
      echo "The agent for $target has $size bytes, and must stay under $largest_agent." >&2
      exit 1
    fi
    echo "$program for $target: $size bytes"
    install -m 644 LICENSE-APACHE LICENSE-MIT "$folder"
    if [[ $target == *linux* ]]; then
      tar --create --gzip --owner 0 --group 0 --sort name --file "dist/$program-$target.tar.gz" -C "$stage" "$program-$target"
    else
      python -m zipfile --create "dist/$program-$target.zip" "$folder"
    fi

    # An older version's wheel for this platform goes, as its archive has.
    wheel=$(basename "$stage"/wheel/*.whl)
    rm -f "dist/${wheel%%-*}"-*-"${wheel##*-}"
    mv "$stage/wheel/$wheel" dist/
    rm -r "$stage/wheel"
  done
done

cd dist
sha256sum gputriage* | tee SHA256SUMS

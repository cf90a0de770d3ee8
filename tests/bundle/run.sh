#!/usr/bin/env bash
# Runs cuda-api's GPU tests and examples on a machine with a GPU and no Rust.
#   run.sh            every test and example, each in a process of its own
#   run.sh python     the Python extension, with PyTorch and CuPy from $PYTHON or python3
#   run.sh gpt2       the GPT-2 example against `transformers`, and its benchmark
#   run.sh random     random programs, for more than a minute
#   run.sh speed      the benchmark beside C and cudarc, or only the groups that are named after it
#   run.sh sanitize   the examples, the math libraries and some random programs under compute-sanitizer
set -u
cd "$(dirname "$0")" || exit 1
bundle=$PWD
passed=0 failed=0 skipped=0

# check NAME COMMAND...
# A command exits with 77 if an optional library is not installed.
check() {
    local name=$1 start=$SECONDS output status
    shift
    output=$(timeout 300 "$@" 2>&1)
    status=$?
    name+=" ($((SECONDS - start)) s)"
    if [ $status = 0 ]; then
        passed=$((passed + 1))
        echo "pass  $name"
    elif [ $status = 77 ]; then
        skipped=$((skipped + 1))
        echo "SKIP  $name"
    else
        failed=$((failed + 1))
        echo "FAIL  $name: exit status $status"
    fi
    grep -vE '^(running 1 test|test result: ok.*|\.?)$' <<<"$output" | sed 's/^/      /'
}

# Older cuFile refuses every file on a machine without udev's data, so a newer one comes along.
export CUDA_API_LIB_CUFILE=${CUDA_API_LIB_CUFILE:-$bundle/lib/libcufile.so.0}
export CUFILE_LOGFILE_PATH=${CUFILE_LOGFILE_PATH:-/dev/null}
export NCCL_SOCKET_IFNAME=${NCCL_SOCKET_IFNAME:-lo}
export CUDA_API_TEST_GRAPHICS=$bundle/lib/graphics/graphics.so
export VK_DRIVER_FILES=${VK_DRIVER_FILES:-$bundle/lib/graphics/nvidia.json}
export __EGL_VENDOR_LIBRARY_FILENAMES=${__EGL_VENDOR_LIBRARY_FILENAMES:-$bundle/lib/graphics/nvidia.json}
[ -e /proc/modules ] || export LD_PRELOAD=$bundle/lib/proc_modules.so

sample=$(mktemp -p /dev/shm) || exit 1
trap 'rm -f "$sample"' EXIT
head -c 5000000 /dev/urandom >"$sample"

# examples [WRAPPER...]
examples() {
    check "example demo" "$@" bin/demo
    check "example saxpy" "$@" bin/saxpy
    check "example serve" "$@" bin/serve
    check "example read_file" "$@" bin/read_file "$sample"
    check "example fallback" bash -o pipefail -c '"$@" | grep -E "^(GPU:|=====)"' - "$@" bin/fallback
}

case ${1:-tests} in
tests)
    tests=$(bin/gpu --list --ignored --skip random:: | sed -n 's/: test$//p')
    [ -n "$tests" ] || check "listing the tests" false
    for test in $tests; do
        check "$test" bin/gpu --ignored --exact --nocapture --quiet "$test"
    done
    for cudart in lib/libcudart.so.*; do
        check "the ABIs of ${cudart#lib/}" env CUDA_API_LIB_CUDART="$bundle/$cudart" \
            bin/gpu --ignored --nocapture --quiet --test-threads 1 device_properties cudart::
    done
    examples
    # On the CPU's path it prints a line more.
    check "the guide" bash -c '[ "$(bin/guide)" = "[9.0, 1.0]" ]'
    check "example all_reduce" env RANK=0 WORLD_SIZE=1 bin/all_reduce
    check "example monitor" bin/monitor
    ;;
python) check "the Python extension" "${PYTHON:-python3}" -B -u python/gpu.py ;;
gpt2) check GPT-2 "${PYTHON:-python3}" -B -u gpt2/gpu.py gpt2/gpt2 gpt2/speed ;;
random) check "random programs" bin/gpu --ignored --exact --nocapture --quiet random::long ;;
speed) check speed env CUDA_API_PATH="$bundle/lib" bin/gpu_speed --bench "${@:2}" ;;
sanitize)
    sanitizer=(compute-sanitizer --leak-check full --error-exitcode 1)
    examples "${sanitizer[@]}"
    # The libraries keep memory until the process ends, and probe the driver with calls that fail.
    # Each group has a process of its own, since a missing library ends that. The cases on shares are too large.
    groups=$(bin/gpu --list --ignored math::safe:: --skip shares:: | sed -n 's/[a-z0-9_]*: test$//p' | uniq)
    [ -n "$groups" ] || check "listing the math tests" false
    for group in $groups; do
        check "$group" compute-sanitizer --error-exitcode 1 --report-api-errors no \
            bin/gpu --ignored --quiet --test-threads 1 "$group" --skip collectives::a_ --skip longer_than_an_int
    done
    # These make calls fail on purpose, and what they forgot would count as a leak.
    check "random programs" env CUDA_API_TEST_SKIP=forget,open_a_library,load_what_is_not_there CUDA_API_TEST_SANITIZED=1 \
        "${sanitizer[@]}" --report-api-errors no bin/gpu --ignored --exact --nocapture --quiet random::short
    ;;
*)
    echo "usage: run.sh [python | gpt2 | random | speed | sanitize]" >&2
    exit 2
    ;;
esac

echo "$passed passed, $failed failed, $skipped skipped"
[ $failed = 0 ]

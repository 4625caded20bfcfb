# shellcheck shell=bash disable=SC2154,SC1090,SC1091 # The shell's variables, and the environment's script, come at run time.
# What a user does in `nix develop .#gfx1151.python-shell`. scenarios/python-shell.sh starts it.
set -euo pipefail
shell=$1 indexes=$2 sdk=$3
test ! -e /usr/lib -a ! -e /usr/include -a ! -e /lib64
source "$shell"
export HOME=/home TMPDIR=/tmp TMP=/tmp TEMP=/tmp TEMPDIR=/tmp
unset NIX_ENFORCE_PURITY
eval "$shellHook" 2>/dev/null
if env | grep -E '^(LD_|NIX_LD=|NIX_LD_|PYTHONPATH=.)'; then exit 1; fi

python /tests/serve_indexes.py "$indexes" &
export UV_DEFAULT_INDEX=http://127.0.0.1:8000/pypi/ PIP_INDEX_URL=http://127.0.0.1:8000/pypi/
until (: </dev/tcp/127.0.0.1/8000) 2>/dev/null; do sleep 0.1; done

uv venv
source .venv/bin/activate
uv pip install torch numpy pip
uv pip install torch 2>&1 | grep -E '^(Audited|Checked) 1 package'
pack=.venv/lib/python3.14/site-packages/torch/.kpack/torch_gfx1151.kpack
test -f $pack

python /tests/compile_kernels.py
python -c 'import ctypes, _rocm_sdk_libraries as sdk; assert ctypes.CDLL(sdk.__path__[0] + "/lib/libhipblas.so.3").blas() == 7'
python /tests/compile_at_run_time.py "$sdk/lib/libhiprtc.so"
if env -u HIPRTC_COMPILE_OPTIONS_APPEND python /tests/compile_at_run_time.py "$sdk/lib/libhiprtc.so" 2>/dev/null; then exit 1; fi

# The environment loads torch outside the shell too, where the Python that it was made from cannot.
env -i .venv/bin/python -c 'import torch'
plain=$(dirname "$(realpath "$(python -c 'import sys; print(sys.base_prefix)')/lib")")/bin/python
if PYTHONPATH=.venv/lib/python3.14/site-packages $plain -c 'import torch' 2>log; then exit 1; fi
grep 'cannot open shared object' log

rm -r $pack .venv/lib/python3.14/site-packages/amd_torch_device_*
grep '^torch\[' "$TORCH_REQUIREMENTS" >torch.txt
python -m pip install --quiet --disable-pip-version-check --requirement torch.txt
test -f $pack

#!@shell@
# shellcheck shell=bash
# kyojin-serve SERVER [ARGUMENT…]

tools=@tools@
if [[ ! -f $tools/${1-}/serve.py ]]; then
  servers=("$tools"/*/serve.py)
  servers=("${servers[@]%/*}")
  echo "usage: kyojin-serve SERVER [ARGUMENT...]" >&2
  echo "Kyojin @version@ has these servers: ${servers[*]##*/}" >&2
  [[ ${1-} == --help ]] && exit 0
  exit 2
fi

@requireGpu@

home=~
if [[ ! -w $home && ! -w $home/.cache ]]; then
  echo "kyojin: cannot write to $home/.cache, so no kernel or tuning result can be kept. Set HOME to a lasting directory." >&2
fi
exec @out@/bin/kyojin-python "$tools/$1/serve.py" "${@:2}"

# shellcheck shell=bash
# own-gpus GPU…: prints the ROCR_VISIBLE_DEVICES that shows a program only the GPUs of those names, or nothing if it needs none.
# It fails, and says why, if there is no such GPU.
set -eu

# Whoever sets one of these has chosen.
for variable in {ROCR,HIP,CUDA}_VISIBLE_DEVICES HSA_OVERRIDE_GFX_VERSION; do
  if [[ -v $variable ]]; then exit; fi
done

canOpen() { { true <"$1"; } 2>/dev/null; }

hasDriver=false
if canOpen /dev/kfd; then
  hasDriver=true
elif [[ -e /dev/dxg ]]; then
  # WSL has no list of GPUs to read.
  exit
fi

visible=() own=() closed=()
for ((node = 0; ; node++)); do
  properties=/sys/class/kfd/kfd/topology/nodes/$node/properties
  canOpen $properties || break
  version=0 minor=0
  # Reading fails for a GPU that the cgroup hides.
  while read -r name value; do
    case $name in
      gfx_target_version) version=$value ;;
      drm_render_minor) minor=$value ;;
    esac
  done <$properties 2>/dev/null
  if ((version == 0)); then continue; fi
  printf -v gpu 'gfx%d%x%x' $((version / 10000)) $((version / 100 % 100)) $((version % 100))

  # The runtime counts only the GPUs that it can open. It finds none at all if a file's mode forbids one.
  if [[ $(LC_ALL=C && { true <"/dev/dri/renderD$minor"; } 2>&1) == *'Permission denied' ]]; then
    own=() closed=("$gpu")
    break
  elif $hasDriver && canOpen "/dev/dri/renderD$minor"; then
    if [[ " $* " == *" $gpu "* ]]; then own+=(${#visible[@]}); fi
    visible+=("$gpu")
  else
    closed+=("$gpu")
  fi
done

if ((${#own[@]} == 0)); then
  if ((${#closed[@]} > 0)); then
    found="It may not open ${closed[*]}: that takes access to /dev/kfd and /dev/dri, as by the group render."
  elif ((${#visible[@]} > 0)); then
    found="This machine has ${visible[*]}."
  else
    found="The driver amdgpu is not loaded, or has no GPU."
  fi
  echo "No GPU that this program has kernels for ($*) was found. $found" >&2
  echo "rocm-scope's doctor says what to run. To run on the CPU, set HIP_VISIBLE_DEVICES=-1." >&2
  exit 1
fi
if ((${#own[@]} < ${#visible[@]})); then
  IFS=,
  echo "${own[*]}"
fi

// Needs no HIP headers, only the device libraries.
extern "C" __attribute__((device)) float __ocml_sqrt_f32(float);

extern "C" __attribute__((global)) void root(float *values) {
  float &value = values[__builtin_amdgcn_workitem_id_x()];
  value = __ocml_sqrt_f32(value);
}

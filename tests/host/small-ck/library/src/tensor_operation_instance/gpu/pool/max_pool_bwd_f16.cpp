#include <ck/tensor_operation/gpu/device/impl/device_max_pool_bwd_impl.hpp>

using namespace ck::tensor_operation::device;

BaseOperator* max_pool_bwd_f16() { return new DeviceMaxPoolBwdImpl<ck::half_t, int, ck::half_t, 2>; }

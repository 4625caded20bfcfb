#include <ck/tensor_operation/gpu/device/impl/device_pool2d_fwd_nhwc_nhwc.hpp>

using namespace ck::tensor_operation::device;

BaseOperator* pool2d_fwd_f32() {
  return new DevicePool2dFwd_NHWC_NHWC<float, float, int, float, ck::ReduceTensorOp::MAX, false, 256, 256, 1, 1, 1, 1>;
}

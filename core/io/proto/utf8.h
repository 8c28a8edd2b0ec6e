#pragma once

#include <cstdint>

#include <google/protobuf/message.h>

namespace hloscope {

// XLA refuses a whole proto if one of its strings is not UTF-8. Puts U+FFFD for the bad bytes of
// every field that XLA declares as a string, and gives the number of strings that had any.
int64_t MendStrings(google::protobuf::Message& proto);

}  // namespace hloscope

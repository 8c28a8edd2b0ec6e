#pragma once

// NumPy's .npy files. A type that NumPy lacks is a void item (V1, V2) that holds an element's bits.

#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/literal/literal.h"

namespace hloscope {

inline constexpr absl::string_view kNpyMagic = "\x93NUMPY";

// Reads an array of the given type, in either byte order and in C or Fortran order. It is an error
// if the file holds another type.
absl::StatusOr<Literal> ParseNpy(absl::string_view contents, ElementType type);

// Little-endian and in C order.
std::string ToNpy(const Literal& array);

}  // namespace hloscope

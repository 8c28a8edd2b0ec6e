#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/io/text/literal_reader.h"
#include "core/io/text/scanner.h"
#include "core/io/text/shape_reader.h"
#include "core/ir/op/field.h"

namespace hloscope {

// Reads the value of any field of any opcode, with one function for each type of value.
class ValueReader {
 public:
  ValueReader(Scanner& in, ShapeReader& shapes, LiteralReader& literals)
      : in_(in), shapes_(shapes), literals_(literals) {}

  void ReadField(const MutableField& field);

 private:
  void Read(EnumRef<uint8_t> target);
  void Read(DimensionRef<int64_t> target);
  void Read(bool* target) { *target = in_.Bool(); }
  void Read(int64_t* target) { *target = in_.Integer(); }
  void Read(float* target);
  void Read(std::string* target) { *target = in_.String(); }
  void Read(Dims* target) { *target = in_.Integers(); }
  void Read(Shape* target) { *target = shapes_.Read(); }
  void Read(SliceRange* target);
  void Read(OutputOperandAlias* target);
  void Read(std::vector<bool>* target);
  void Read(std::vector<PaddingDimension>* target);
  void Read(std::vector<Precision>* target);
  void Read(Window* target);
  void Read(ConvolutionDimensionNumbers* target);
  void Read(ResultAccuracy* target);
  void Read(ReplicaGroups* target);
  void Read(Literal* target) { *target = literals_.ReadSelfTyped(); }
  void Read(Verbatim* target) { target->text = AsWritten(in_.Balanced('{')); }
  template <typename T>
  void Read(std::optional<T>* target) {
    *target = T();
    Read(&**target);
  }
  template <typename T>
  void Read(std::vector<T>* target) {
    in_.List('{', '}', [&] { Read(&target->emplace_back()); });
  }

  Scanner& in_;
  ShapeReader& shapes_;
  LiteralReader& literals_;
};

// [2,2]0,1,2,3 or [2,4]<=[4,2]T(1,0).
DeviceArray ReadDeviceArray(Scanner& in);
// Passes over mesh['x'=2,'y'=2] and its device_ids, or says that no mesh comes next.
bool SkipMesh(Scanner& in);
// {true,false}, or one value without braces.
std::vector<bool> ReadBools(Scanner& in);

}  // namespace hloscope

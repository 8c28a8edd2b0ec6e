#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/eval/inputs.h"

namespace hloscope::eval {

// One input of a comparison.
struct Input {
  // "ties and zeros (seed 0)", "the given input".
  std::string Describe() const;
  // Rounding errors are measured on these. The others amplify them unevenly.
  bool is_ordinary() const {
    return style == InputStyle::kOrdinary || style == InputStyle::kPositive;
  }

  const Snapshot* given = nullptr;  // Null if it is seeded.
  InputStyle style = InputStyle::kOrdinary;
  uint64_t seed = 0;
};

// The inputs that modules of one signature are compared on: the given ones, and then rounds of
// every style that the parameters have a use for. Any thread may use it.
class InputSet {
 public:
  // Values suit their use in `module`, and lie around the constants of `other` too. With
  // `only`, no other styles are drawn.
  InputSet(std::shared_ptr<const HloModule> module, const HloModule& other, const Inputs& inputs,
           int rounds, int64_t room_in_bytes, absl::Span<const InputStyle> only = {});

  const HloModule& module() const { return *module_; }
  const InputMaker& maker() const { return maker_; }
  int size() const { return static_cast<int>(inputs_.size()); }
  const Input& operator[](int index) const { return inputs_[index]; }
  int given_count() const { return static_cast<int>(given_.size()); }
  // Up to the end of the first round. Later ones only draw the same styles again.
  int essential_count() const { return essential_count_; }
  // Whether there is room to keep every input's arguments and results.
  bool keeps_values() const { return keeps_values_; }

  std::vector<Literal> Arguments(int index) const;

 private:
  struct Kept {
    std::once_flag made;
    std::vector<Literal> arguments;
  };

  std::shared_ptr<const HloModule> module_;
  InputMaker maker_;
  std::vector<Snapshot> given_;
  std::vector<Input> inputs_;
  int essential_count_ = 0;
  bool keeps_values_ = false;
  mutable std::deque<Kept> kept_;
};

}  // namespace hloscope::eval

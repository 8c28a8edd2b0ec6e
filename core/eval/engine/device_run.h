#pragma once

// Runs a module on all its devices, in one thread. Each device has a stack of frames, so that it
// can wait at a collective wherever that is. Devices that are at the same step take it together,
// and those with the very same operands share one result: what is replicated is computed and held
// once.

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "core/eval/engine/interpreter.h"
#include "core/eval/engine/slots.h"

namespace hloscope::eval {

class DeviceRun {
 public:
  // The interpreter takes each step that involves no other device.
  DeviceRun(Interpreter& interpreter, const HloModule& module);

  // Every device gets the same arguments. Gives the result of each.
  absl::StatusOr<std::vector<Literal>> Run(const Plan& plan, std::vector<Literal> arguments) &&;

 private:
  struct Frame {
    Slots slots;
    std::vector<Literal> arguments;
    size_t next = 0;
    // Of the step `next`, while it runs a callee:
    Literal kept;  // A loop's state, or the operands of an asynchronous start.
    int64_t trip = 0;
    bool is_in_body = false;
  };
  struct Device {
    const Step& step() const { return frames.back().slots.plan().steps[frames.back().next]; }

    int64_t id = 0;
    std::vector<Frame> frames;
    CallPath path;
    Operands operands;  // Of its step, once it has begun that.
    bool is_waiting = false;
    std::optional<Literal> result;
  };
  using Batch = std::vector<Device*>;
  struct Message {
    const HloInstruction* send;
    Literal data;
  };
  // A channel, a source and a target.
  using Route = std::tuple<int64_t, int64_t, int64_t>;

  Batch NextBatch();
  absl::Status Advance(const Step& step, const Batch& batch);
  absl::Status Compute(const Step& step, const Batch& batch);
  absl::Status Begin(const Step& step, Device& device);

  absl::Status Meet(const Step& step, Device& device);
  absl::Status Send(const Step& step, Device& device);
  absl::Status Receive(const Step& step, Device& device);

  void Enter(Device& device, size_t callee, std::vector<Literal> arguments);
  absl::Status Return(Device& device, Literal value);
  // Ends a step that the interpreter has not seen, on devices that may share values.
  absl::Status Deliver(const Step& step, const Batch& batch, std::vector<Literal> values,
                       absl::Span<const Literal> sources);
  absl::Status Store(Device& device, Literal value);
  // Has the interpreter act for it, until the end of the scope.
  class Turn;
  absl::Status Stuck() const;

  Interpreter& interpreter_;
  int64_t partitions_;
  std::vector<Device> devices_;
  Batch watched_first_;
  // How many members of each group are waiting at a step.
  absl::flat_hash_map<std::pair<const Step*, int64_t>, size_t> arrivals_;
  std::map<Route, std::deque<Message>> messages_;
};

}  // namespace hloscope::eval

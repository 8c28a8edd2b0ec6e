#include "core/eval/engine/device_run.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/engine/support.h"

namespace hloscope::eval {
namespace {

// Values that lie in the same memory are the same, but for their dynamic sizes.
using Identity = absl::InlinedVector<const void*, 4>;

void AddIdentity(const Literal& value, const void* owner, Identity& identity) {
  for (const Literal& element : value.elements()) AddIdentity(element, owner, identity);
  if (value.shape().is_array()) identity.push_back(IsPadded(value) ? owner : value.bytes().data());
}

// For each of the lists, the first one that is identical to it.
template <typename ListAt>
std::vector<size_t> FirstAlike(size_t count, const ListAt& list_at) {
  absl::flat_hash_map<Identity, size_t> firsts;
  std::vector<size_t> first_alike;
  for (size_t i = 0; i < count; ++i) {
    const absl::Span<const Literal> values = list_at(i);
    Identity identity;
    for (const Literal& value : values) AddIdentity(value, values.data(), identity);
    first_alike.push_back(firsts.try_emplace(std::move(identity), i).first->second);
  }
  return first_alike;
}

std::vector<Literal> Taken(Operands& operands) {
  std::vector<Literal> taken(std::move_iterator(operands.begin()),
                             std::move_iterator(operands.end()));
  operands.clear();
  return taken;
}

int64_t ChannelOf(const Step& step) {
  return step.instruction->attributes<TransferAttributes>().channel_id.value_or(-1);
}

}  // namespace

class DeviceRun::Turn {
 public:
  Turn(Interpreter& interpreter, Device& device) : interpreter_(interpreter), device_(device) {
    interpreter.device_ = device.id;
    std::swap(interpreter.path_, device.path);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { std::swap(interpreter_.path_, device_.path); }

 private:
  Interpreter& interpreter_;
  Device& device_;
};

DeviceRun::DeviceRun(Interpreter& interpreter, const HloModule& module)
    : interpreter_(interpreter),
      partitions_(module.header().num_partitions),
      devices_(DeviceCount(module)) {
  for (Device& device : devices_) {
    device.id = std::ssize(watched_first_);
    watched_first_.push_back(&device);
  }
  // Of devices that share a result, an observer hears only of the first.
  std::swap(watched_first_[0],
            watched_first_[devices_.size() == 1 ? 0 : interpreter.options_.device]);
}

absl::StatusOr<std::vector<Literal>> DeviceRun::Run(const Plan& plan,
                                                    std::vector<Literal> arguments) && {
  for (Device& device : devices_) {
    device.frames.push_back({Slots(plan), arguments});
    // The plan of a lone instruction has no parameters.
    if (plan.steps[0].instruction->operand_count() > 0)
      device.operands.assign(arguments.begin(), arguments.end());
  }
  arguments.clear();
  for (Batch batch = NextBatch(); !batch.empty(); batch = NextBatch()) {
    const Step& step = batch[0]->step();
    if (const absl::Status status = Advance(step, batch); !status.ok()) {
      interpreter_.NoteFailure(*step.instruction);
      return status;
    }
  }
  HLOSCOPE_RETURN_IF_ERROR(Stuck());
  std::vector<Literal> results;
  for (Device& device : devices_) results.push_back(*std::move(device.result));
  return results;
}

DeviceRun::Batch DeviceRun::NextBatch() {
  Batch batch;
  for (Device* device : watched_first_) {
    if (device->result || device->is_waiting) continue;
    if (batch.empty() || &device->step() == &batch[0]->step()) batch.push_back(device);
  }
  return batch;
}

absl::Status DeviceRun::Advance(const Step& step, const Batch& batch) {
  for (Device* device : batch) {
    Frame& frame = device->frames.back();
    // One that has waited for a message has its operand already.
    if (device->operands.empty())
      frame.slots.TakeOperands(step, absl::MakeSpan(frame.arguments), device->operands);
  }
  if (!step.involves_devices) return Compute(step, batch);
  for (Device* device : batch) {
    HLOSCOPE_RETURN_IF_ERROR(interpreter_.BeginStep(step, absl::MakeSpan(device->operands)));
    HLOSCOPE_RETURN_IF_ERROR(Begin(step, *device));
  }
  return absl::OkStatus();
}

absl::Status DeviceRun::Compute(const Step& step, const Batch& batch) {
  const std::vector<size_t> first_alike =
      FirstAlike(batch.size(), [&](size_t i) { return absl::MakeConstSpan(batch[i]->operands); });
  // So that the one that computes may have the only claim on its operands, and reuse them.
  for (size_t i = 0; i < batch.size(); ++i) {
    if (first_alike[i] != i) batch[i]->operands.clear();
  }
  std::vector<Literal> values(batch.size());
  for (size_t i = 0; i < batch.size(); ++i) {
    if (first_alike[i] != i) {
      values[i] = values[first_alike[i]];
      continue;
    }
    const Turn turn(interpreter_, *batch[i]);
    HLOSCOPE_ASSIGN_OR_RETURN(values[i],
                              interpreter_.RunStep(step, absl::MakeSpan(batch[i]->operands)));
    batch[i]->operands.clear();
  }
  for (size_t i = 0; i < batch.size(); ++i)
    HLOSCOPE_RETURN_IF_ERROR(Store(*batch[i], std::move(values[i])));
  return absl::OkStatus();
}

absl::Status DeviceRun::Begin(const Step& step, Device& device) {
  using enum Opcode;
  Frame& frame = device.frames.back();
  const auto give_number = [&](int64_t number) {
    return Deliver(step, {&device}, {Literal::IntegerScalar(ElementType::kU32, number)}, {});
  };
  switch (step.instruction->opcode()) {
    case kReplicaId:
      return give_number(device.id / partitions_);
    case kPartitionId:
      return give_number(device.id % partitions_);
    case kSend:
      return Send(step, device);
    case kRecv: {  // Its context keeps the source, counted from 1, for the recv-done.
      std::vector<Literal> state = Literal::Zeros(step.shape).TakeElements();
      state[1].SetInteger(0, step.exchange->source_of[device.id] + 1);
      return Deliver(step, {&device}, {Literal::Tuple(std::move(state))}, {});
    }
    case kRecvDone:
      return Receive(step, device);
    case kWhile:
      frame.kept = device.operands[0];
      frame.trip = 0;
      frame.is_in_body = false;
      break;
    case kAsyncStart:
      frame.kept = Literal::Tuple({device.operands.begin(), device.operands.end()});
      break;
    case kConditional: {
      const size_t branch = ChosenBranch(step, device.operands[0]);
      Enter(device, branch, {std::move(Taken(device.operands)[1 + branch])});
      return absl::OkStatus();
    }
    default:
      if (step.exchange != nullptr) return Meet(step, device);
  }
  Enter(device, 0, Taken(device.operands));
  return absl::OkStatus();
}

absl::Status DeviceRun::Meet(const Step& step, Device& device) {
  const Exchange& exchange = *step.exchange;
  Op op = {*step.instruction, step.shape, {}, step.functions, interpreter_.options_.cancellation};
  const int64_t index = exchange.group_of[device.id];
  if (index < 0) {
    op.operands = absl::MakeSpan(device.operands);
    return Deliver(step, {&device}, {exchange.RunAlone(op)}, {});
  }
  const Dims& group = exchange.groups[index];
  if (group.size() > 1 && std::ranges::any_of(device.operands, IsPadded)) {
    return Refusal(*step.instruction, "its operand is smaller than its bounds");
  }
  device.is_waiting = true;
  size_t& arrived = arrivals_[{&step, index}];
  if (++arrived < group.size()) return absl::OkStatus();
  arrived = 0;

  Batch members;
  std::vector<Operands> operands;
  std::vector<Literal> sources;
  for (const int64_t id : group) {
    Device& member = *members.emplace_back(&devices_[id]);
    member.is_waiting = false;
    sources.insert(sources.end(), member.operands.begin(), member.operands.end());
    operands.push_back(std::move(member.operands));
  }
  std::vector<Literal> values = exchange.Run(op, operands, group);
  const auto watched = std::ranges::find(members, watched_first_[0]);
  if (watched != members.end() && watched != members.begin()) {
    std::swap(values[0], values[watched - members.begin()]);
    std::swap(members[0], *watched);
  }
  return Deliver(step, members, std::move(values), sources);
}

absl::Status DeviceRun::Send(const Step& step, Device& device) {
  const Literal data = device.operands[0];
  if (const int64_t target = step.exchange->target_of[device.id]; target >= 0) {
    messages_[{ChannelOf(step), device.id, target}].push_back({step.instruction, data});
    Device& receiver = devices_[target];
    if (receiver.is_waiting && receiver.step().exchange == nullptr) receiver.is_waiting = false;
  }
  const Literal state =
      Literal::Tuple({data, Literal::Zeros(step.shape.element(1)), Literal::Token()});
  return Deliver(step, {&device}, {state}, {});
}

absl::Status DeviceRun::Receive(const Step& step, Device& device) {
  const std::vector<Literal>& state = device.operands[0].elements();
  if (state.size() < 2 || !Compatible(state[1].shape(), Shape::Scalar(ElementType::kU32))) {
    return Refusal(*step.instruction, "its operand is not the state of a recv");
  }
  Literal data = state[0];
  if (const int64_t source = state[1].GetInteger(0) - 1; source >= 0) {
    std::deque<Message>& queue = messages_[{ChannelOf(step), source, device.id}];
    device.is_waiting = queue.empty();
    if (device.is_waiting) return absl::OkStatus();
    if (!Compatible(queue.front().data.shape(), data.shape())) {
      return Invalid("%s expects %s, but %s sent %s", step.instruction->Ref(),
                     data.shape().ToStringWithoutLayout(), queue.front().send->Ref(),
                     queue.front().data.shape().ToStringWithoutLayout());
    }
    data = std::move(queue.front().data);
    queue.pop_front();
  }
  return Deliver(step, {&device}, {Literal::Tuple({std::move(data), Literal::Token()})}, {});
}

void DeviceRun::Enter(Device& device, size_t callee, std::vector<Literal> arguments) {
  const Step& step = device.step();
  const bool is_loop = step.instruction->opcode() == Opcode::kWhile;
  device.path.push_back({step.instruction->id(), is_loop ? device.frames.back().trip : 0});
  device.frames.push_back({Slots(*step.callees[callee]), std::move(arguments)});
}

absl::Status DeviceRun::Return(Device& device, Literal value) {
  const Step& step = device.step();
  Frame& frame = device.frames.back();
  if (step.instruction->opcode() == Opcode::kAsyncStart) {
    value = AsyncState(step.shape, std::exchange(frame.kept, {}), std::move(value));
  } else if (step.instruction->opcode() == Opcode::kWhile) {
    std::vector<Literal> state(1);
    if (std::exchange(frame.is_in_body, false)) {
      ++frame.trip;
      state[0] = frame.kept = std::move(value);
      Enter(device, 0, std::move(state));
      return absl::OkStatus();
    }
    frame.is_in_body = value.GetBits(0) != 0;
    HLOSCOPE_RETURN_IF_ERROR(
        interpreter_.CountTrips(*step.instruction, frame.trip, frame.is_in_body));
    value = std::exchange(frame.kept, {});
    if (frame.is_in_body) {
      state[0] = std::move(value);
      Enter(device, 1, std::move(state));
      return absl::OkStatus();
    }
  }
  std::vector<Literal> values(1);
  values[0] = std::move(value);
  return Deliver(step, {&device}, std::move(values), {});
}

absl::Status DeviceRun::Deliver(const Step& step, const Batch& batch, std::vector<Literal> values,
                                absl::Span<const Literal> sources) {
  const std::vector<size_t> first_alike =
      FirstAlike(batch.size(), [&](size_t i) { return absl::MakeConstSpan(&values[i], 1); });
  for (size_t i = 0; i < batch.size(); ++i) {
    batch[i]->operands.clear();
    if (first_alike[i] != i) {
      values[i] = values[first_alike[i]];
      continue;
    }
    const Turn turn(interpreter_, *batch[i]);
    if (interpreter_.observer_ != nullptr)
      interpreter_.observer_->Before(*step.instruction, sources);
    absl::StatusOr<Literal> value = std::move(values[i]);
    interpreter_.EndStep(step, value);
    HLOSCOPE_ASSIGN_OR_RETURN(values[i], std::move(value));
  }
  for (size_t i = 0; i < batch.size(); ++i)
    HLOSCOPE_RETURN_IF_ERROR(Store(*batch[i], std::move(values[i])));
  return absl::OkStatus();
}

absl::Status DeviceRun::Store(Device& device, Literal value) {
  Frame& frame = device.frames.back();
  frame.slots.Store(frame.next++, std::move(value));
  value = Literal();
  if (frame.next < frame.slots.plan().steps.size()) return absl::OkStatus();
  Literal result = frame.slots.TakeResult();
  device.frames.pop_back();
  if (device.frames.empty()) {
    device.result = std::move(result);
    return absl::OkStatus();
  }
  device.path.pop_back();
  return Return(device, std::move(result));
}

absl::Status DeviceRun::Stuck() const {
  const auto where = [](const Device& device) {
    return device.result ? "has finished"
                         : absl::StrCat("waits at ", device.step().instruction->Ref());
  };
  for (const Device& device : devices_) {
    if (device.result) continue;
    const Step& step = device.step();
    int64_t other = device.id;
    if (step.exchange == nullptr) {
      other = device.operands[0].elements()[1].GetInteger(0) - 1;
    } else {
      for (const int64_t id : step.exchange->groups[step.exchange->group_of[device.id]]) {
        if (other == device.id && (devices_[id].result || &devices_[id].step() != &step))
          other = id;
      }
    }
    interpreter_.NoteFailure(*step.instruction);
    return Invalid("%s would hang: device %d waits there for device %d, which %s",
                   step.instruction->Ref(), device.id, other,
                   other < std::ssize(devices_) ? where(devices_[other]) : "does not exist");
  }
  for (const auto& [route, queue] : messages_) {
    if (queue.empty()) continue;
    interpreter_.NoteFailure(*queue.front().send);
    return Invalid("%s would hang: device %d never receives what device %d sends there",
                   queue.front().send->Ref(), std::get<2>(route), std::get<1>(route));
  }
  return absl::OkStatus();
}

}  // namespace hloscope::eval

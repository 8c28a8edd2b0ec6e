#include <array>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {
namespace {

using enum Opcode;

struct AsyncPair {
  Opcode start;
  Opcode done;
};
constexpr AsyncPair kAsyncPairs[] = {
    {kCopyStart, kCopyDone},
    {kAllReduceStart, kAllReduceDone},
    {kAllGatherStart, kAllGatherDone},
    {kCollectivePermuteStart, kCollectivePermuteDone},
    {kAsyncStart, kAsyncDone},
    {kSend, kSendDone},
    {kRecv, kRecvDone},
};

// An async-update is done to what comes before it, and start to what comes after.
bool Plays(const HloInstruction& instruction, Opcode role) {
  return instruction.opcode() == role ||
         (instruction.opcode() == kAsyncUpdate && (role == kAsyncStart || role == kAsyncDone));
}

// A pipelined loop starts a transfer or an async-start in one trip and finishes it in the next, so
// the state may travel through tuples, loops and the copies that those need.
bool CarriesStateOf(Opcode start, const HloInstruction& instruction) {
  return (start == kAsyncStart || start == kSend || start == kRecv) &&
         instruction.opcode() != kAsyncUpdate &&
         (HasTrait(instruction.opcode(), OpcodeInfo::kCarriesState) ||
          instruction.opcode() == kCopy);
}

absl::Status CheckDone(const HloInstruction& done, Opcode start) {
  const HloInstruction& state = *done.operand(0);
  if (!Plays(state, start)) {
    if (CarriesStateOf(start, state)) return absl::OkStatus();
    return Invalid("must wait for a %s, but %s is a %s", Spelling(start), state.Ref(),
                   state.opcode_spelling());
  }
  if (done.opcode() == kAsyncUpdate && Compatible(done.shape(), state.shape()) &&
      !EqualIgnoringLayout(done.shape(), state.shape())) {
    return Invalid("has other dynamic dimensions than %s", state.Ref());
  }
  const auto* ours = done.attributes().get_if<TransferAttributes>();
  if (ours == nullptr) return absl::OkStatus();
  const auto& theirs = state.attributes<TransferAttributes>();
  if (ours->channel_id != theirs.channel_id) {
    return Invalid("has another channel_id than %s", state.Ref());
  }
  return ours->is_host_transfer == theirs.is_host_transfer
             ? absl::OkStatus()
             : Invalid("has another is_host_transfer than %s", state.Ref());
}

absl::Status CheckStart(const HloInstruction& start, const AsyncPair& pair) {
  Instructions users = start.Users();
  std::erase_if(users, [](Op user) { return user->IsCustomCall("control_dep"); });
  const auto finishes = absl::c_count_if(users, [&](Op user) { return Plays(*user, pair.done); });
  for (const HloInstruction* user : users) {
    if (Plays(*user, pair.done)) continue;
    if (users.size() == 1 && CarriesStateOf(pair.start, *user)) return absl::OkStatus();
    if (finishes == 1)
      return Invalid("has %s as a user, beside its %s", user->Ref(), Spelling(pair.done));
  }
  const bool is_handed_on =
      users.empty() && start.is_root() && absl::c_any_of(start.parent()->callers(), [&](Op caller) {
        return caller->opcode() == kAsyncStart || CarriesStateOf(pair.start, *caller);
      });
  if (finishes == 1 || is_handed_on) return absl::OkStatus();
  return Invalid("needs one %s, but has %d", Spelling(pair.done), finishes);
}

// Several ops start as one only if they are transfers, or are marked as a group of collectives.
absl::Status CheckWrapsOneOp(const HloInstruction& start, const HloComputation& callee) {
  const auto is_of_transfers = [](Op each) {
    return absl::c_linear_search(std::array{kParameter, kSend, kRecv, kBitcast, kTuple},
                                 each->opcode());
  };
  if (absl::c_all_of(callee.instructions(), is_of_transfers) ||
      FindValue(start.annotations().frontend_attributes, "_collectives_group")) {
    return absl::OkStatus();
  }
  for (const HloInstruction* each : callee.instructions()) {
    if (each->is_root() || each->opcode() == kParameter) continue;
    return Invalid("may wrap only one instruction, but %s has %s beside its root", callee.name(),
                   each->Ref());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckPairing(const HloInstruction& instruction) {
  for (const AsyncPair& pair : kAsyncPairs) {
    if (Plays(instruction, pair.done) && instruction.operand_count() > 0) {
      HLOSCOPE_RETURN_IF_ERROR(CheckDone(instruction, pair.start));
    }
    if (Plays(instruction, pair.start)) return CheckStart(instruction, pair);
  }
  return absl::OkStatus();
}

absl::Status CheckAsyncComputation(const HloInstruction& start) {
  const std::string& thread = start.attributes<AsyncAttributes>().execution_thread;
  for (const HloComputation* callee : start.callees()) {
    if (callee->execution_thread() != thread) {
      return Invalid("runs on the thread \"%s\", but %s is on \"%s\"", thread, callee->name(),
                     callee->execution_thread());
    }
    HLOSCOPE_RETURN_IF_ERROR(CheckWrapsOneOp(start, *callee));
  }
  return CheckAliasing(start, start.attributes<AsyncAttributes>().aliasing);
}

}  // namespace hloscope::verifier

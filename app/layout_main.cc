// hloscope-layout: answers layout requests on standard input until it closes.
//
// Graphviz cannot be cancelled, is not safe in two threads and may crash, so it has this process to
// itself. See core/picture/layout/worker.h for the other end.

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <graphviz/gvc.h>

#include "core/picture/layout/messages.pb.h"

namespace hloscope {
namespace {

// Graphviz takes strings as mutable, and does not change them.
Agsym_t* Declare(Agraph_t* graph, int kind, std::string name, std::string value) {
  return agattr(graph, kind, name.data(), value.data());
}

void Set(void* object, Agsym_t* attribute, std::string value) {
  agxset(object, attribute, value.data());
}

std::string Inches(int points) { return std::to_string(points / 72.0); }

bool IsWellFormed(const wire::LayoutRequest& request) {
  if (request.heads_size() != request.tails_size()) return false;
  if (request.weights_size() != request.tails_size()) return false;
  for (const auto* ends : {&request.tails(), &request.heads()}) {
    for (const int node : *ends) {
      if (node < 0 || node >= request.widths_size()) return false;
    }
  }
  return true;
}

std::vector<Agnode_t*> Fill(Agraph_t* graph, const wire::LayoutRequest& request) {
  Declare(graph, AGRAPH, "nodesep", Inches(request.node_gap()));
  Declare(graph, AGRAPH, "nslimit", "5");
  Declare(graph, AGRAPH, "splines", "none");
  if (request.ranks_only()) Declare(graph, AGRAPH, "phase", "1");
  Declare(graph, AGNODE, "shape", "box");
  Declare(graph, AGNODE, "fixedsize", "true");
  Declare(graph, AGNODE, "label", "");
  Agsym_t* width = Declare(graph, AGNODE, "width", "1");
  Agsym_t* weight = Declare(graph, AGEDGE, "weight", "1");

  std::vector<Agnode_t*> nodes;
  for (const int points : request.widths()) {
    nodes.push_back(agnode(graph, std::to_string(nodes.size()).data(), /*createflag=*/1));
    Set(nodes.back(), width, Inches(points));
  }
  for (int i = 0; i < request.tails_size(); ++i) {
    Agedge_t* edge =
        agedge(graph, nodes[request.tails(i)], nodes[request.heads(i)], nullptr, /*createflag=*/1);
    Set(edge, weight, std::to_string(request.weights(i)));
  }
  return nodes;
}

wire::LayoutReply Answer(GVC_t* context, const wire::LayoutRequest& request) {
  wire::LayoutReply reply;
  if (!IsWellFormed(request)) {
    reply.set_error("the request is malformed");
    return reply;
  }
  Agraph_t* graph = agopen(std::string("g").data(), Agdirected, nullptr);
  const std::vector<Agnode_t*> nodes = Fill(graph, request);
  if (gvLayout(context, graph, "dot") == 0) {
    for (Agnode_t* node : nodes) {
      reply.add_positions(request.ranks_only() ? ND_rank(node) : std::lround(ND_coord(node).x));
    }
    gvFreeLayout(context, graph);
  } else {
    const char* cause = aglasterr();
    reply.set_error(cause != nullptr ? cause : "no cause was given");
  }
  agclose(graph);
  return reply;
}

}  // namespace
}  // namespace hloscope

int main(int argc, char**) {
  if (argc > 1 || isatty(STDIN_FILENO)) {
    std::fputs("hloscope-layout is started by hloscope and hloscope-cli, not by hand.\n", stderr);
    return 2;
  }
  namespace util = google::protobuf::util;
  agseterr(AGMAX);  // Keeps messages for aglasterr.
  GVC_t* context = gvContext();
  google::protobuf::io::FileInputStream input(STDIN_FILENO);
  while (true) {
    hloscope::wire::LayoutRequest request;
    bool closed = false;
    if (!util::ParseDelimitedFromZeroCopyStream(&request, &input, &closed)) return closed ? 0 : 2;
    const hloscope::wire::LayoutReply reply = hloscope::Answer(context, request);
    if (!util::SerializeDelimitedToFileDescriptor(reply, STDOUT_FILENO)) return 2;
  }
}

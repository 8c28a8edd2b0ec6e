#include "app/cli/xla_flags.h"

#include <CLI/CLI.hpp>

namespace hloscope {

void DeclareXlaFlags(CLI::App& app, XlaOptions& options) {
  app.add_option("--xla-flag", options.flags, "One of XLA's flags; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  app.add_option("--disable-passes", options.disabled_passes, "Passes that XLA is to leave out")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  app.add_option("--backend", options.backend, "XLA's back end: cpu, or gpu if JAX has one")
      ->capture_default_str();
}

}  // namespace hloscope

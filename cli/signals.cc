#include "cli/signals.h"

#include <atomic>
#include <csignal>
#include <utility>

#include "cli/output.h"

namespace headrace::cli {
namespace {

std::atomic<bool> stop_requested = false;

// A second signal ends the process at once, in case cleaning up hangs.
void RequestStop(int signal) {
  stop_requested = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

InterruptCheck CatchSignals(std::string message) {
  std::signal(SIGINT, RequestStop);
  std::signal(SIGTERM, RequestStop);
  return [message = std::move(message)] {
    return stop_requested ? Status::Cancelled(message) : Status::OK();
  };
}

Status Report(std::string_view text) {
  std::signal(SIGPIPE, SIG_IGN);
  ARROW_UNUSED(Print(text));
  return Status::OK();
}

Status Conclude(std::string_view text, bool was_dry_run) {
  return was_dry_run ? Print(text) : Report(text);
}

}  // namespace headrace::cli

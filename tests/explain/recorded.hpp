// The recordings of real runs, on an H100.
#pragma once

#include <fstream>
#include <string>

#include "trace/trace.hpp"

inline std::string path_of_trace(const std::string& name) {
  return CLIFFLESS_TRACES "/" + name + ".trace";
}

inline cliffless::trace::Trace recorded(const std::string& name) {
  std::ifstream text(path_of_trace(name));
  return cliffless::trace::read_trace(text);
}

template <class Record>
std::deque<Record>& records_in(cliffless::trace::Trace& trace) {
  return trace.processes.begin()->second.all<Record>();
}

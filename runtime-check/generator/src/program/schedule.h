// A trace holds a value for each iteration of a loop. These count the entries that the loop's schedule rules out.
// `chunk` is 0 where each thread has one chunk, and `dealt` says that chunks go to the threads in turn.
struct Promise {
  bool chunked, dealt;
  long chunk;
};

// An entry is the iteration that the thread ran before, or negative. The team got the iterations `first` to `end`.
long misplaced_links(const long *trace, long first, long end, Promise promise) {
  const auto is_fresh = [&](long k) { return trace[k] < first || trace[k] >= end; };
  char *followed = static_cast<char *>(calloc(end, 1));
  long threads = 0, wrong = 0;
  for (long k = first; k < end; k++)
    if (is_fresh(k))
      threads++;
    else
      wrong += trace[k] == k || followed[trace[k]]++;
  free(followed);
  for (long k = first; k < end && promise.chunked; k++)
    if (!promise.chunk)
      wrong += !is_fresh(k) && trace[k] != k - 1;
    else if ((k - first) % promise.chunk)
      wrong += trace[k] != k - 1;
    else if (promise.dealt && k - first >= threads * promise.chunk)
      wrong += trace[k] != k - 1 - (threads - 1) * promise.chunk;
  return wrong;
}

// An entry is the number of iterations that the thread has run, this one included.
long misplaced_counts(const long *trace, long end, Promise promise) {
  long threads = 0, wrong = 0;
  for (long k = 0; k < end; k++) {
    threads += trace[k] == 1;
    wrong += trace[k] < 1 || trace[k] > end;
  }
  for (long k = 1; k < end && promise.chunked; k++)
    if (!promise.chunk)
      wrong += trace[k] != 1 && trace[k] != trace[k - 1] + 1;
    else if (k % promise.chunk)
      wrong += trace[k] != trace[k - 1] + 1;
    else if (promise.dealt)
      wrong += !threads || trace[k] != k / promise.chunk / threads * promise.chunk + 1;
  return wrong;
}

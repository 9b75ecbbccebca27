// For a function that returns the line of its first wrong result, or 0.
#pragma once

#define EXPECT(...)                                                                                                    \
  if (!(__VA_ARGS__))                                                                                                  \
  return __LINE__

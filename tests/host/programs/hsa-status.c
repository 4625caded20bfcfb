#include <hsa/hsa.h>
#include <stdio.h>

int main(void) {
  const char *text = "";
  hsa_status_string(HSA_STATUS_SUCCESS, &text);
  puts(text);
}

module example {
  requires io.arc4j;
}

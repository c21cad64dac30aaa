/** A Caffeine cache that owns its values, and gives each caller an owner. */
module io.arc4j.caffeine {
  requires transitive com.github.benmanes.caffeine;
  requires transitive io.arc4j;
  requires static org.jspecify;

  exports io.arc4j.caffeine;
}

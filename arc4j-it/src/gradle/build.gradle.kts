plugins { java }

repositories {
  mavenCentral()
  mavenLocal()
}

dependencies {
  implementation("io.arc4j:arc4j:0.2.0")
}

dependencies {
  annotationProcessor("com.google.errorprone:error_prone_core:2.53.0")
  annotationProcessor("io.arc4j:arc4j-errorprone:0.2.0")
}

tasks.compileJava {
  options.compilerArgs.addAll(
    listOf(
      "-Xplugin:ErrorProne -XepOpt:Arc4j:Strict=true",
      "-XDcompilePolicy=simple",
      "-XDaddTypeAnnotationsToSymbol=true",
      "--should-stop=ifError=FLOW",
    )
  )
  options.isFork = true
  options.forkOptions.jvmArgs =
    listOf("api", "code", "comp", "file", "main", "model", "parser", "processing", "tree", "util")
      .map { "--add-opens=jdk.compiler/com.sun.tools.javac.$it=ALL-UNNAMED" }
}

dependencies {
  testImplementation("io.arc4j:arc4j-junit:0.2.0")
  testImplementation("org.junit.jupiter:junit-jupiter:6.1.3")
  testRuntimeOnly("org.junit.platform:junit-platform-launcher:6.1.3")
}

tasks.test {
  useJUnitPlatform()
  jvmArgs("--enable-native-access=ALL-UNNAMED")
}

// The rest is for the script that checks this project.

java.toolchain.languageVersion = JavaLanguageVersion.of(25)

sourceSets.main { java.setSrcDirs(listOf(providers.gradleProperty("sources").get())) }

tasks.compileJava { options.compilerArgs.addAll(listOf("-Xlint:all,-processing", "-Werror")) }

tasks.test { testLogging.exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL }

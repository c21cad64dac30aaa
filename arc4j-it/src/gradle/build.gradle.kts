plugins { java }

repositories {
  mavenCentral()
  mavenLocal { content { includeGroup("io.arc4j") } }
}

dependencies {
  implementation("io.arc4j:arc4j:0.3.0")
  testImplementation("io.arc4j:arc4j-junit:0.3.0")
}

dependencies {
  for (path in listOf("annotationProcessor", "testAnnotationProcessor")) {
    path("com.google.errorprone:error_prone_core:2.53.0")
    path("io.arc4j:arc4j-errorprone:0.3.0")
  }
}

tasks.withType<JavaCompile> {
  options.compilerArgs.addAll(
    listOf(
      "-Xplugin:ErrorProne -XepOpt:Arc4j:Strict=true ${findProperty("fix") ?: ""}",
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

tasks.compileJava { options.compilerArgs.add("-Xlint:all,-processing") }

providers.gradleProperty("tests").orNull?.let { sourceSets.test { java.setSrcDirs(listOf(it)) } }

tasks.test { testLogging.exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL }

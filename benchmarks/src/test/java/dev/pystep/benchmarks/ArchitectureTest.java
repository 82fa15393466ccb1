package dev.pystep.benchmarks;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Holds the layout of all modules. It is in this module because Maven builds it last. */
class ArchitectureTest {
    private static final List<String> MODULES =
            List.of("core", "io", "pipeline", "spark", "server", "import", "cli", "hop");
    private static final Map<String, String> INTERNALS =
            Map.of("core", "dev.pystep.internal..", "spark", "dev.pystep.spark.internal..");

    private static JavaClasses classesOf(List<String> modules) {
        return new ClassFileImporter()
                .importPaths(modules.stream()
                        .map(name -> Path.of("..", "pystep-" + name, "target", "classes"))
                        .toList());
    }

    @Test
    void noModuleUsesTheInternalsOfAnother() {
        INTERNALS.forEach((owner, packages) -> noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage(packages)
                .check(classesOf(
                        MODULES.stream().filter(name -> !name.equals(owner)).toList())));
    }

    /** The package of the public API is exempt, since it declares the types that the engine uses and also starts the engine. */
    @Test
    void packagesBelowThePublicApiFormNoCycle() {
        slices().matching("dev.(**)")
                .should()
                .beFreeOfCycles()
                .ignoreDependency(resideInAnyPackage("dev.pystep"), alwaysTrue())
                .check(classesOf(MODULES));
    }
}

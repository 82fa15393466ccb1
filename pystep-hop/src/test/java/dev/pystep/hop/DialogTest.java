package dev.pystep.hop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.core.variables.Variables;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.transform.ITransformDialog;
import org.apache.hop.pipeline.transform.ITransformMeta;
import org.eclipse.swt.SWT;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Control;
import org.eclipse.swt.widgets.Display;
import org.eclipse.swt.widgets.Shell;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "DISPLAY", matches = ".+")
class DialogTest {
    private static <T> Stream<T> within(Control control, Class<T> kind) {
        Stream<Control> children =
                control instanceof Composite parent ? Stream.of(parent.getChildren()) : Stream.empty();
        return Stream.concat(
                Stream.of(control).filter(kind::isInstance).map(kind::cast),
                children.flatMap(child -> within(child, kind)));
    }

    private static void press(Shell dialog, String label) {
        within(dialog, Button.class)
                .filter(button -> button.getText().equals(label))
                .findFirst()
                .orElseThrow()
                .notifyListeners(SWT.Selection, null);
    }

    @Test
    void getFieldsRunsOnRealRowsAndOkKeepsEverySetting() throws Exception {
        PipelineMeta pipeline = Hop.load("fields");
        ITransformMeta meta = pipeline.findTransform("python").getTransform();
        String before = meta.getXml();
        Display display = new Display();
        Shell parent = new Shell(display);
        ITransformDialog dialog = (ITransformDialog) meta.getClass()
                .getClassLoader()
                .loadClass(meta.getDialogClassName())
                .getConstructor(Shell.class, IVariables.class, meta.getClass(), PipelineMeta.class)
                .newInstance(parent, new Variables(), meta, pipeline);
        display.timerExec(Integer.getInteger("pystep.pause", 1), () -> {
            Shell shell = parent.getShells()[0];
            press(shell, "Get fields");
            display.timerExec(Integer.getInteger("pystep.pause", 1), () -> press(shell, "OK"));
        });
        assertThat(dialog.open()).isEqualTo("python");
        display.dispose();
        assertThat(meta.getXml().replaceFirst("(?s)<fields>.*</fields>", "<fields></fields>"))
                .isEqualTo(before);
        assertThat(pipeline.getTransformFields(new Variables(), "python").getValueMetaList())
                .map(field -> field.getName() + " " + field.getTypeDesc())
                .containsExactly("n Integer", "half BigNumber", "label String");
    }
}

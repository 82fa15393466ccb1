package dev.pystep.hop;

import dev.pystep.Mode;
import dev.pystep.spi.Option;
import dev.pystep.spi.StepOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hop.core.Props;
import org.apache.hop.core.exception.HopTransformException;
import org.apache.hop.core.row.IRowMeta;
import org.apache.hop.core.row.IValueMeta;
import org.apache.hop.core.row.RowMeta;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.transform.TransformMeta;
import org.apache.hop.ui.core.FormDataBuilder;
import org.apache.hop.ui.core.PropsUi;
import org.apache.hop.ui.core.dialog.BaseDialog;
import org.apache.hop.ui.core.dialog.ErrorDialog;
import org.apache.hop.ui.core.widget.ColumnInfo;
import org.apache.hop.ui.core.widget.TableView;
import org.apache.hop.ui.pipeline.transform.BaseTransformDialog;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.CTabFolder;
import org.eclipse.swt.layout.FormLayout;
import org.eclipse.swt.layout.GridData;
import org.eclipse.swt.layout.GridLayout;
import org.eclipse.swt.widgets.Button;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Display;
import org.eclipse.swt.widgets.Label;
import org.eclipse.swt.widgets.Shell;
import org.eclipse.swt.widgets.Text;
import org.jspecify.annotations.Nullable;

/** The transform's dialog. */
public class PythonDialog extends BaseTransformDialog {
    private final PythonMeta meta;
    private final List<Consumer<PythonMeta>> writers = new ArrayList<>();

    public PythonDialog(Shell parent, IVariables variables, PythonMeta meta, PipelineMeta pipeline) {
        super(parent, variables, meta, pipeline);
        this.meta = meta;
    }

    @Override
    public @Nullable String open() {
        shell = Form.look(new Shell(getParent(), SWT.DIALOG_TRIM | SWT.RESIZE | SWT.MAX));
        shell.setText("Python");
        setShellImage(shell, meta);
        meta.convertIOMetaToTransformNames();
        // Hop has put its Help button into the shell, for this layout.
        FormLayout layout = new FormLayout();
        layout.marginWidth = layout.marginHeight = PropsUi.getFormMargin();
        shell.setLayout(layout);
        Composite whole = Form.look(new Composite(shell, SWT.NONE));
        whole.setLayoutData(new FormDataBuilder().fullSize().result());
        whole.setLayout(new GridLayout(2, false));
        Form.look(new Label(whole, SWT.NONE)).setText("Transform name");
        wTransformName = Form.look(new Text(whole, SWT.SINGLE | SWT.BORDER));
        wTransformName.setText(transformName);
        wTransformName.setLayoutData(new GridData(GridData.FILL_HORIZONTAL));
        CTabFolder tabs = new CTabFolder(whole, SWT.BORDER);
        PropsUi.setLook(tabs, Props.WIDGET_STYLE_TAB);
        tabs.setLayoutData(new GridData(SWT.FILL, SWT.FILL, true, true, 2, 1));
        Composite buttons = Form.look(new Composite(whole, SWT.NONE));
        buttons.setLayout(new GridLayout(3, true));
        buttons.setLayoutData(new GridData(SWT.CENTER, SWT.CENTER, true, false, 2, 1));
        scriptTab(new Form(tabs, "Script", variables, writers));
        inputTab(new Form(tabs, "Input", variables, writers));
        Runnable getFields = outputTab(new Form(tabs, "Output", variables, writers));
        tabs.setSelection(0);
        button(buttons, "OK", this::ok);
        button(buttons, "Get fields", () -> {
            tabs.setSelection(2);
            getFields.run();
        });
        button(buttons, "Cancel", this::cancel);
        BaseDialog.defaultShellHandling(shell, unused -> ok(), unused -> cancel());
        return transformName;
    }

    private static void button(Composite parent, String label, Runnable action) {
        Button button = new Button(parent, SWT.PUSH);
        button.setText(label);
        button.setLayoutData(new GridData(GridData.FILL_HORIZONTAL));
        button.addListener(SWT.Selection, event -> action.run());
    }

    private static List<Option<?>> optionsOf(String... groups) {
        return PythonMeta.OPTIONS.stream()
                .filter(option -> List.of(groups).contains(option.group()))
                .toList();
    }

    private void scriptTab(Form form) {
        CTabFolder code = form.codeTabs();
        form.code(code, "Script", meta.script, (to, value) -> to.script = value);
        form.text("Or a script file", meta.scriptFile, (to, value) -> to.scriptFile = value);
        for (Option<?> option : optionsOf(StepOptions.SCRIPT_GROUP)) {
            if (option.type() == Option.Type.CODE) {
                String title = option.label() + " (mode " + option.modes().get(0) + ")";
                form.code(code, title, meta.get(option), (to, value) -> to.set(option, value));
            } else {
                form.option(option, meta.get(option));
            }
        }
    }

    private void inputTab(Form form) {
        optionsOf(StepOptions.TYPES_GROUP, StepOptions.BATCHES_GROUP, StepOptions.RESOURCES_GROUP)
                .forEach(option -> form.option(option, meta.get(option)));
        form.table(
                "Whole tables",
                List.of(
                        column("Variable"),
                        column("Transform", pipelineMeta.getPrevTransformNames(transformName)),
                        column(
                                StepOptions.TABLE_AS.label(),
                                StepOptions.TABLE_AS.choiceValues().toArray(String[]::new))),
                meta.tables.stream().map(table -> new String[] {table.variable, table.transform, table.structure}),
                (to, rows) -> to.tables = each(rows, PythonMeta.WholeTable::new, (table, cells) -> {
                    table.variable = cells[0];
                    table.transform = cells[1];
                    table.structure = cells[2];
                }));
        form.table(
                StepOptions.BIND.label(),
                List.of(column("Variable"), column("Field", inputFields().getFieldNames())),
                meta.bindings.stream().map(binding -> new String[] {binding.variable, binding.field}),
                (to, rows) -> to.bindings = each(rows, PythonMeta.Binding::new, (binding, cells) -> {
                    binding.variable = cells[0];
                    binding.field = cells[1];
                }));
    }

    /** Gives what Get fields does. */
    private Runnable outputTab(Form form) {
        TableView table = form.table(
                "The fields that the script gives",
                List.of(
                        column("Name"),
                        column("Type", HopTypes.NAMES.toArray(String[]::new)),
                        column("Places (BigNumber, Timestamp)")),
                meta.fields.stream().map(field -> new String[] {field.name, field.type, field.places}),
                (to, rows) -> to.fields = each(rows, PythonMeta.OutputField::new, (field, cells) -> {
                    field.name = cells[0];
                    field.type = cells[1];
                    field.places = cells[2];
                }));
        Button only = form.check(
                "Only these, and not the input's fields",
                meta.onlyTheseFields,
                (to, value) -> to.onlyTheseFields = value);
        optionsOf(StepOptions.FIELDS_GROUP, StepOptions.ROWS_GROUP, StepOptions.FAILURES_GROUP)
                .forEach(option -> form.option(option, meta.get(option)));

        return () -> {
            PythonMeta settings = new PythonMeta();
            writers.forEach(writer -> writer.accept(settings));
            Map<String, String> found = find(settings);
            if (found != null) {
                found.remove(new Settings(settings, variables).errorColumn());
                show(found, new Settings(settings, variables), table, only);
            }
        };
    }

    /** Null if that fails or is cancelled. */
    private @Nullable Map<String, String> find(PythonMeta settings) {
        FieldFinder finder = new FieldFinder(pipelineMeta, transformName, settings, variables);
        FutureTask<Map<String, String>> finding = new FutureTask<>(finder::find);
        Shell waiting = Form.look(new Shell(shell, SWT.DIALOG_TRIM | SWT.APPLICATION_MODAL));
        waiting.setText("Get fields");
        waiting.setLayout(new GridLayout());
        Form.look(new Label(waiting, SWT.NONE))
                .setText("Running the pipeline up to here, and the script on its first rows.");
        button(waiting, "Cancel", waiting::close);
        waiting.pack();
        waiting.open();
        Display display = shell.getDisplay();
        new Thread(
                        () -> {
                            finding.run();
                            // A wake() that came just before the sleep would be lost.
                            display.asyncExec(() -> {});
                        },
                        "pystep-get-fields")
                .start();
        while (!finding.isDone() && !waiting.isDisposed()) {
            if (!display.readAndDispatch()) {
                display.sleep();
            }
        }
        waiting.dispose();
        try {
            if (finding.isDone()) {
                return finding.get();
            }
            finder.cancel();
        } catch (ExecutionException | InterruptedException e) {
            new ErrorDialog(shell, "Get fields", "The script's fields could not be found.", e.getCause());
        }
        return null;
    }

    /** Of a result that starts with the input's fields, only those that are new or retyped are listed. */
    private void show(Map<String, String> found, Settings settings, TableView table, Button only) {
        List<IValueMeta> given = inputFields().getValueMetaList().stream()
                .filter(field -> !settings.dropped().contains(field.getName()))
                .toList();
        boolean adds = !given.isEmpty()
                && found.keySet().stream()
                        .limit(given.size())
                        .toList()
                        .equals(given.stream().map(IValueMeta::getName).toList())
                && settings.mode() != Mode.TABLE;
        for (IValueMeta field : adds ? given : List.<IValueMeta>of()) {
            if (settings.mode() != Mode.CELL
                    || settings.meta().fields.stream()
                            .noneMatch(column -> field.getName().equals(column.name))) {
                found.remove(field.getName(), field.getTypeDesc());
            }
        }
        only.setSelection(!adds);
        Form.fill(table, found.entrySet().stream().map(field -> new String[] {field.getKey(), field.getValue(), ""}));
    }

    private IRowMeta inputFields() {
        try {
            List<TransformMeta> sources =
                    pipelineMeta.findPreviousTransforms(pipelineMeta.findTransform(transformName), false);
            return sources.isEmpty() ? new RowMeta() : pipelineMeta.getTransformFields(variables, sources.get(0));
        } catch (HopTransformException e) {
            return new RowMeta();
        }
    }

    private static ColumnInfo column(String name, String... choices) {
        return choices.length == 0
                ? new ColumnInfo(name, ColumnInfo.COLUMN_TYPE_TEXT, false)
                : new ColumnInfo(name, ColumnInfo.COLUMN_TYPE_CCOMBO, choices);
    }

    private static <T> List<T> each(List<String[]> rows, Supplier<T> create, BiConsumer<T, String[]> fill) {
        List<T> all = new ArrayList<>();
        for (String[] cells : rows) {
            T item = create.get();
            fill.accept(item, cells);
            all.add(item);
        }
        return all;
    }

    private void ok() {
        if (!wTransformName.getText().isEmpty()) {
            transformName = wTransformName.getText();
            writers.forEach(writer -> writer.accept(meta));
            meta.setChanged();
            dispose();
        }
    }

    @SuppressWarnings("NullAway") // Hop's sign of a cancel.
    private void cancel() {
        transformName = null;
        dispose();
    }
}

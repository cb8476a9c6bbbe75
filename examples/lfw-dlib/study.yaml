# What does super-resolution do for a pretrained face network? docs/networks.md has the files and the results.
#   fsr run examples/lfw-dlib/study.yaml data.path=lfwcrop_grey.zip recognizer.model=dlib_face_recognition_resnet_model_v1.dat
name: lfw-dlib
protocol: {gallery: 2, probes: 3, prior: others}
camera: {scale: 4, psf_sigma: 1.5, noise: 2}
method: {name: posterior, focus: 0.02}
recognizer:
  name: dlib_resnet:DlibResnet
  model: dlib_face_recognition_resnet_model_v1.dat
  metric: l2
  adapt: true
search:
  trials: 8
  space:
    method.focus: {low: 0.002, high: 0.3, log: true}
data:
  path: lfwcrop_grey.zip
  # Every fourth of the people who have five images or more. Everyone else is a stranger, and trains the prior.
  subjects: [
    Abdullah_Gul, Al_Gore, Albert_Costa, Alvaro_Uribe, Ana_Palacio, Angela_Merkel, Antonio_Banderas,
    Arminio_Fraga, Atal_Bihari_Vajpayee, Bernard_Law, Bill_Gates, Billy_Crystal, Bob_Stoops,
    Bulent_Ecevit, Carlos_Menem, Catherine_Deneuve, Chanda_Rubin, Chen_Shui-bian, Ciro_Gomes,
    Clint_Eastwood, Condoleezza_Rice, David_Beckham, David_Wells, Diana_Krall, Edmund_Stoiber,
    Elizabeth_Hurley, Emanuel_Ginobili, Fernando_Gonzalez, Fujio_Cho, George_HW_Bush, George_W_Bush,
    Gloria_Macapagal_Arroyo, Grant_Hackett, Gunter_Pleuger, Halle_Berry, Heidi_Klum, Holly_Hunter,
    Hugh_Grant, JK_Rowling, Jacques_Rogge, James_Wolfensohn, Jay_Garner, Jean_Chretien,
    Jennifer_Capriati, Jeremy_Greenstock, Jimmy_Carter, John_Abizaid, John_Edwards, John_McCain,
    John_Stockton, Joschka_Fischer, Joseph_Biden, Julie_Gerberding, Kalpana_Chawla, Kevin_Costner,
    Kim_Ryong-sung, Kurt_Warner, Laura_Bush, Li_Peng, Lleyton_Hewitt, Luis_Ernesto_Derbez_Bautista,
    Madonna, Marco_Antonio_Barrera, Mark_Hurlbert, Martin_Scorsese, Meryl_Streep, Michael_Douglas,
    Michael_Schumacher, Mike_Krzyzewski, Mireya_Moscoso, Monica_Seles, Naji_Sabri, Natalie_Maines,
    Nick_Nolte, Oscar_De_La_Hoya, Paul_Bremer, Paul_ONeill, Pedro_Malan, Pierce_Brosnan, Queen_Rania,
    Recep_Tayyip_Erdogan, Richard_Armitage, Richard_Virenque, Robert_De_Niro, Robert_Redford,
    Roh_Moo-hyun, Roy_Moore, Saddam_Hussein, Scott_McClellan, Sergei_Ivanov, Sheryl_Crow, Sophia_Loren,
    Steve_Lavin, Sylvester_Stallone, Thabo_Mbeki, Tim_Henman, Tom_Daschle, Tommy_Franks, Tony_Stewart,
    Valentino_Rossi
  ]
